import { ArrayMaxSize, IsArray, IsInt, IsOptional } from 'class-validator';
import { ProjectDto } from '../assistant/assistant.dto.js';

export class BoardDto extends ProjectDto {
  @IsOptional()
  @IsArray()
  @ArrayMaxSize(12)
  @IsInt({ each: true })
  alsoShow?: number[];
}
